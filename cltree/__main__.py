import sys

from cltree.cli import main

sys.exit(main())

"""``cltree doctor``: checks of the machine that cltree runs on."""

"""One child process and its screen."""

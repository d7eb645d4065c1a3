"""Stands in for the user's shell: runs one foreground job on a terminal, and outlives it.

    job_shell.py REPORT_FD PROGRAM [ARGUMENT...]

It writes `pid N`, then `stopped N` or `status N`, to REPORT_FD, and takes SIGUSR1 for `fg`.
Unlike a real shell it never repairs the terminal, so whatever the job leaves undone shows.
"""

import ctypes
import fcntl
import os
import signal
import sys
import termios

PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER = 24, 36
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1, 2


def start_job(argv):
    if pid := os.fork():
        return pid
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    for name in ("HUP", "INT", "QUIT", "PIPE", "TSTP", "TTOU", "XFSZ"):
        signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_DFL)
    return os.execvp(argv[0], argv)


def main():
    report = int(sys.argv[1])
    os.set_inheritable(report, False)
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans stay where a test can find them.
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):  # File modes bind root too.
            prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)
    job = start_job(sys.argv[2:])
    signal.signal(signal.SIGHUP, lambda *_: os.killpg(job, signal.SIGHUP))
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.signal(signal.SIGUSR1, lambda *_: (os.tcsetpgrp(0, job), os.killpg(job, signal.SIGCONT)))
    os.write(report, f"pid {job}\n".encode())
    while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
        os.tcsetpgrp(0, os.getpgrp())
        os.write(report, f"stopped {os.WSTOPSIG(status)}\n".encode())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    code = os.waitstatus_to_exitcode(status)
    os.write(report, f"status {code if code >= 0 else 128 - code}\n".encode())
    signal.pause()


if __name__ == "__main__":
    main()

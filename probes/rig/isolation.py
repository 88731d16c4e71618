"""Linux namespaces for the calling process: a network with only loopback, and a process tree that dies as one."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path
from typing import Literal

Isolation = Literal["network+pid", "network", "none"]
STRONGEST_FIRST: tuple[Isolation, ...] = ("network+pid", "network", "none")
DESCRIPTIONS: dict[Isolation, str] = {
    "network+pid": "loopback-only network namespace, own process namespace",
    "network": "loopback-only network namespace",
    "none": "no namespace (the system allows none): temp home and clean environment only",
}

_NEW_MOUNT, _NEW_USER, _NEW_PID, _NEW_NET = 0x20000, 0x10000000, 0x20000000, 0x40000000
_MS_NOSUID_NODEV_NOEXEC, _MS_REC, _MS_PRIVATE = 0xE, 0x4000, 0x40000
_SIOCSIFFLAGS, _UP_LOOPBACK_RUNNING = 0x8914, 0x49
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex")


def enter(isolation: Isolation) -> None:
    """Call with one thread, before the fork. Raises OSError where the system refuses."""
    if sys.platform != "linux":
        if isolation != "none":
            raise OSError("namespaces need Linux")
        return
    _libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans stay our descendants, so they can be found
    if isolation == "none":
        return
    flags = _NEW_NET | (_NEW_PID if isolation == "network+pid" else 0)
    try:
        _libc("unshare", flags)
    except PermissionError:
        user, group = os.geteuid(), os.getegid()
        _libc("unshare", flags | _NEW_USER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_LOOPBACK_RUNNING))


def mount_private_view(isolation: Isolation) -> None:
    """Call in the child of the fork, which is process 1 of the new namespace if there is one."""
    if isolation != "network+pid":
        return
    _libc("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)
    _libc("unshare", _NEW_MOUNT)  # the parent keeps the /proc in which its own ids are valid
    _libc("mount", b"none", b"/", None, _MS_REC | _MS_PRIVATE, None)
    _libc("mount", b"proc", b"/proc", b"proc", _MS_NOSUID_NODEV_NOEXEC, None)
    for folder in filter(os.path.isdir, _SYSTEM_SETTINGS):
        _libc("mount", b"tmpfs", folder.encode(), b"tmpfs", _MS_NOSUID_NODEV_NOEXEC, None)


def _libc(function: str, *args: int | bytes | None) -> None:
    words = [ctypes.c_ulong(arg) if isinstance(arg, int) else arg for arg in args]
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*words) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}")

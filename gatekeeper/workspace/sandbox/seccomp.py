"""The seccomp filter of the Landlock sandbox: it closes what Landlock leaves open.

Landlock does not look at sockets other than TCP, at a file's mode, owner, times and attributes, at System V
IPC and keyrings, or at the limits and priorities of other processes. The filter is classic BPF, which can read
a call's number and arguments, but not the memory that they point to.
"""

import errno
import socket
import struct
from dataclasses import dataclass

_X86_64, _AARCH64 = 0xC000003E, 0xC00000B7  # the kernel's AUDIT_ARCH values

# Each call's number on x86-64, and on AArch64 where it exists there.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "chmod": (90, None),
    "chown": (92, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "fremovexattr": (199, 16),
    "fsetxattr": (190, 7),
    "futimesat": (261, None),
    "io_uring_setup": (425, 425),
    "ioctl": (16, 29),
    "ioprio_set": (251, 30),
    "keyctl": (250, 219),
    "lchown": (94, None),
    "lremovexattr": (198, 15),
    "lsetxattr": (189, 6),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "msgctl": (71, 187),
    "msgget": (68, 186),
    "msgrcv": (70, 188),
    "msgsnd": (69, 189),
    "perf_event_open": (298, 241),
    "prlimit64": (302, 261),
    "removexattr": (197, 14),
    "request_key": (249, 218),
    "sched_setaffinity": (203, 122),
    "sched_setattr": (314, 274),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "seccomp": (317, 277),
    "semctl": (66, 191),
    "semget": (64, 190),
    "semop": (65, 193),
    "semtimedop": (220, 192),
    "setpriority": (141, 140),
    "setxattr": (188, 5),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "shmget": (29, 194),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "syslog": (103, 116),
    "utime": (132, None),
    "utimensat": (280, 88),
    "utimes": (235, None),
}
_ARCHITECTURES = {"x86_64": (_X86_64, 0), "aarch64": (_AARCH64, 1)}
# A later call may change files in a new way, as setxattrat (463) does. Programs fall back to older calls.
_LAST_KNOWN_CALL = 462

# These go to the launcher, which makes the change itself if the file lies in the scratch tree.
SUPERVISED = "chmod fchmod fchmodat chown fchown lchown fchownat utimensat".split()
_ABSENT = (
    "add_key bpf fchmodat2 futimesat io_uring_setup keyctl mq_open mq_unlink msgctl msgget msgrcv msgsnd "
    "perf_event_open request_key semctl semget semop semtimedop shmat shmctl shmget syslog utime utimes"
).split()
_UNSUPPORTED = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr".split()
_OWN_PROCESS_ONLY = "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler".split()

_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_ABOVE = 0x25
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_NOTIFY = 0x7FC00000
_FAIL_WITH = 0x00050000
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16  # offsets in struct seccomp_data
_ALL_BITS = 0xFFFFFFFF
_SOCKET_TYPE_BITS = 0xF
_IOCTL_GROUP_BITS = 0xFF00
_TERMINAL_IOCTLS = 0x5400

Instruction = tuple[int, int, int, int]


@dataclass(frozen=True)
class _Condition:
    """The argument at `position`, masked, must be one of `values`."""

    position: int
    values: tuple[int, ...]
    mask: int = _ALL_BITS


def supports(machine: str) -> bool:
    return machine in _ARCHITECTURES


def numbers_on(machine: str) -> dict[str, int]:
    column = _ARCHITECTURES[machine][1]
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def build_filter(machine: str, *, network: bool, unix_sockets: bool) -> bytes:
    """`unix_sockets` may be set only where Landlock confines the paths that a socket can connect to."""
    families: list[int] = []
    # A datagram socket can send to any path, even if it was made as one of a pair.
    pair_types = [socket.SOCK_STREAM, socket.SOCK_SEQPACKET]
    if network:
        families += [socket.AF_INET, socket.AF_INET6]
    if unix_sockets:
        families.append(socket.AF_UNIX)
        pair_types.append(socket.SOCK_DGRAM)

    rules: dict[str, list[Instruction]] = {
        "socket": _allow_if(errno.ENETUNREACH, _Condition(0, tuple(families))),
        "socketpair": _allow_if(errno.EPERM, _Condition(1, tuple(pair_types), _SOCKET_TYPE_BITS)),
        # Others, such as FS_IOC_SETFLAGS, change a file that is open only for reading.
        "ioctl": _allow_if(errno.ENOTTY, _Condition(1, (_TERMINAL_IOCTLS,), _IOCTL_GROUP_BITS)),
        # The first argument says "a process", and the second says "this one".
        "setpriority": _allow_if(errno.EPERM, _Condition(0, (0,)), _Condition(1, (0,))),
        "ioprio_set": _allow_if(errno.EPERM, _Condition(0, (1,)), _Condition(1, (0,))),
    }
    for name in _OWN_PROCESS_ONLY:
        rules[name] = _allow_if(errno.EPERM, _Condition(0, (0,)))
    for name in SUPERVISED:
        rules[name] = [(_RETURN, 0, 0, _NOTIFY)]
    for name in _ABSENT:
        rules[name] = [_fail(errno.ENOSYS)]
    for name in _UNSUPPORTED:
        rules[name] = [_fail(errno.ENOTSUP)]

    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_JUMP_IF_EQUAL, 1, 0, _ARCHITECTURES[machine][0]),
        _fail(errno.ENOSYS),  # a 32-bit call has other numbers
        (_LOAD, 0, 0, _NUMBER_AT),
        (_JUMP_IF_ABOVE, 0, 1, _LAST_KNOWN_CALL),
        _fail(errno.ENOSYS),
    ]
    for name, number in numbers_on(machine).items():
        if name in rules:
            program += [(_JUMP_IF_EQUAL, 0, len(rules[name]), number), *rules[name]]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _fail(error: int) -> Instruction:
    return _RETURN, 0, 0, _FAIL_WITH | error


def _allow_if(error: int, *conditions: _Condition) -> list[Instruction]:
    code: list[Instruction] = []
    for condition in conditions:
        code += [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * condition.position), (_AND, 0, 0, condition.mask)]
        for index, value in enumerate(condition.values):
            past_the_failure = len(condition.values) - index
            code.append((_JUMP_IF_EQUAL, past_the_failure, 0, value))
        code.append(_fail(error))
    return [*code, (_RETURN, 0, 0, _ALLOW)]

"""Where personal state lives. Hooks ask at every call, so this starts no git and imports next to nothing."""

import os

_CONTEXT_FOLDER = "session-context"  # workspace.layout has it too, but is too slow to import here


def worktree_top(folder: str | os.PathLike[str]) -> str | None:
    """The top of the checkout around a folder. Dotfiles kept in git do not make home a project."""
    here, home = os.path.realpath(folder), os.path.realpath(os.path.expanduser("~"))
    while not os.path.exists(os.path.join(here, ".git")):
        above = os.path.dirname(here)
        if above in (here, home):
            return None
        here = above
    return here


def personal_folder(root: str | os.PathLike[str]) -> str:
    """This worktree's folder for snapshots and the attempt log. It need not exist yet."""
    return os.path.join(*_place(root))


def shared_folder(root: str | os.PathLike[str]) -> str:
    """The folder that holds the personal ones of all the repository's worktrees."""
    return _place(root)[0]


def may_record(root: str | os.PathLike[str]) -> bool:
    """Unasked, we write only into a git directory, or where the user has set up session-context/."""
    top = worktree_top(root)
    return bool(top and _git_folder(top)) or os.path.isdir(os.path.join(root, _CONTEXT_FOLDER))


def make_personal_folder(root: str | os.PathLike[str], name: str) -> str:
    """Create a folder inside the personal one, which only its owner can read and git ignores."""
    personal = personal_folder(root)
    folder = os.path.join(personal, name)
    if os.path.realpath(folder) != folder:
        raise OSError(0, "a link leads it elsewhere, so nothing was written", folder)
    if not os.path.isdir(folder):
        os.makedirs(personal, mode=0o700, exist_ok=True)
        ignore = os.path.join(personal, ".gitignore")
        if not os.path.lexists(ignore) or not os.lstat(ignore).st_size:  # a full disk leaves it empty
            with open(ignore, "wb") as file:
                file.write(b"*\n")
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def _place(root: str | os.PathLike[str]) -> tuple[str, ...]:
    """The shared folder, then the way from it to the personal one."""
    top = worktree_top(root)
    own = _git_folder(top) if top else None
    if own is None:
        return (os.path.join(os.path.realpath(root), _CONTEXT_FOLDER, ".stocktake"),)
    common = _first_line(os.path.join(own, "commondir"))
    shared = os.path.normpath(os.path.join(own, common, "stocktake"))
    return (shared, "worktrees", os.path.basename(own)) if common else (shared, "main")


def _git_folder(top: str) -> str | None:
    entry = os.path.join(top, ".git")
    if os.path.isfile(entry):  # a linked worktree or a submodule
        entry = os.path.join(top, _first_line(entry).removeprefix("gitdir:").strip())
    return os.path.realpath(entry) if os.path.isfile(os.path.join(entry, "HEAD")) else None


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""

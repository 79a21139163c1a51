"""The names that a dependency is imported by, and the names that an import could belong to."""

import re
from functools import lru_cache

from stocktake.analyzers.languages.javascript.packages import split_specifier
from stocktake.analyzers.manifests.records import Ecosystem

# Distributions whose import name no rule gives.
_PYTHON_IMPORTS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "discord_py": "discord",
    "django_cors_headers": "corsheaders",
    "django_filter": "django_filters",
    "djangorestframework": "rest_framework",
    "dnspython": "dns",
    "gitpython": "git",
    "google_api_python_client": "googleapiclient",
    "google_auth": "google_oauth2",
    "google_search_results": "serpapi",
    "grpcio": "grpc",
    "mysqlclient": "mysqldb",
    "opencv_contrib_python": "cv2",
    "opencv_python": "cv2",
    "opencv_python_headless": "cv2",
    "opentelemetry_api": "opentelemetry",
    "pillow": "pil",
    "protobuf": "google_protobuf",
    "pycryptodome": "crypto",
    "pycryptodomex": "cryptodome",
    "pygobject": "gi",
    "pymongo": "bson",
    "pymupdf": "fitz",
    "pywin32": "win32api win32com win32con win32file win32gui pythoncom pywintypes",
    "scikit_image": "skimage",
    "scikit_learn": "sklearn",
    "setuptools": "pkg_resources",
}
_PYTHON_PREFIX = re.compile(r"^(python_|py_?|django_|apache_)")
_PYTHON_SUFFIX = re.compile(r"_(python|py|binary|cffi|client|sdk|tool|core|cpu|gpu)$")


def canonical(ecosystem: Ecosystem, name: str) -> str:
    """The form in which two spellings of one dependency's name are equal."""
    if ecosystem == "python":
        return re.sub(r"[-_.]+", "_", name).lower()
    return name.replace("-", "_") if ecosystem == "cargo" else name


def other_names(ecosystem: Ecosystem, name: str) -> list[str]:
    """What else a dependency may be imported as."""
    if ecosystem == "npm" and name.startswith("@types/"):
        typed = name.removeprefix("@types/")
        return ["@" + typed.replace("__", "/") if "__" in typed else typed]
    if ecosystem != "python":
        return []
    name = canonical(ecosystem, name)
    bare = _PYTHON_PREFIX.sub("", name)
    return [
        *_PYTHON_IMPORTS.get(name, "").split(),
        bare,
        name.replace("_", ""),
        _PYTHON_SUFFIX.sub("", name),
        _PYTHON_SUFFIX.sub("", bare),
    ]


@lru_cache(maxsize=1 << 14)
def owners(ecosystem: Ecosystem, module: str, name: str) -> list[str]:
    """The canonical names of what could provide `name` from `module`, the most specific first."""
    if ecosystem == "npm":
        return ["node" if module.startswith("node:") else split_specifier(module)[0]]
    if ecosystem == "cargo":
        return [module.removeprefix("::").partition("::")[0]]
    if ecosystem == "go":
        parts, separator = module.split("/"), "/"
    else:
        parts, separator = [*module.lower().split("."), *filter(None, [name.lower()])], "_"
    return [separator.join(parts[:length]) for length in range(len(parts), 0, -1)]

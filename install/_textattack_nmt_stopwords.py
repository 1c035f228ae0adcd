"""Replaces a linked ``stopwords.zip`` with a copy. The ``.pth`` file of this name imports it at interpreter start.

uv installs files as links into its cache, and NLTK refuses to read a linked data file. ``import textattack`` reads
this one before any of our code can run. After the first start, this module costs one ``lstat``.
"""

import os
import stat
import sys


def replace_link(path: str) -> None:
    status = os.lstat(path)
    if status.st_nlink > 1 or stat.S_ISLNK(status.st_mode):
        import shutil

        temporary_path = shutil.copyfile(path, f"{path}.{os.getpid()}")
        os.chmod(temporary_path, 0o644)
        os.replace(temporary_path, path)


try:  # noqa: SIM105 (contextlib is not imported yet at this point)
    replace_link(os.path.join(sys.prefix, "lib", "nltk_data", "corpora", "stopwords.zip"))
except OSError:  # The environment is read-only, or the file is installed elsewhere.
    pass

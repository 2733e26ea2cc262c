"""Makes Python import the checkout that is being verified, and never the caller's work tree.

`pip install -e` points an environment at the work tree, by a path in a .pth file or by an import
finder. Python loads this module after those, so both can be redirected here.
"""
import importlib.machinery
import importlib.util
import os
import sys

CHECKOUT = os.environ.get("HANDOFFWATCH_CHECKOUT", "")
WORK_TREES = [os.path.realpath(tree) for tree in os.environ.get("HANDOFFWATCH_WORK_TREES", "").split(os.pathsep) if tree]


def inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def redirected(path):
    """The checkout's counterpart of a path in a work tree. A virtual environment in the tree stays where it is."""
    real = os.path.realpath(path)
    if inside(real, CHECKOUT) or {"site-packages", "dist-packages"} & set(real.split(os.sep)):
        return path
    for tree in sorted(WORK_TREES, key=len, reverse=True):
        interpreter = os.path.realpath(sys.base_prefix)
        if inside(real, tree) and not (inside(interpreter, tree) and inside(real, interpreter)):
            return CHECKOUT + real[len(tree):]
    return path


class Redirect:
    """Stands in for the finder of an editable install."""

    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or redirected(spec.origin) == spec.origin:
            return spec
        origin = redirected(spec.origin)
        return importlib.util.spec_from_file_location(name, origin) if os.path.exists(origin) else None


def redirect_imports():
    sys.path[:] = [redirected(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    for index, finder in enumerate(sys.meta_path):
        module = getattr(finder, "__module__", "")
        if "editable" in module:
            sys.meta_path[index] = Redirect(finder)
            # setuptools keeps the folders of namespace packages in a table of their own.
            for folders in getattr(sys.modules.get(module), "NAMESPACES", {}).values():
                folders[:] = map(redirected, folders)


def run_shadowed_sitecustomize():
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


redirect_imports()
run_shadowed_sitecustomize()

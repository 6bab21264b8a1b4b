"""The start-up hook for Python. PYTHONPATH makes each of the agent's processes import this module first.

Every interpreter that the agent's command starts reads this file, so its syntax must suit old versions too.
"""

import os
import sys

if sys.version_info >= (3, 8):  # noqa: UP036
    import prefixscope_test_hook

    prefixscope_test_hook.install()

# Python imports only one module of this name. Step aside, and import the one that this file hides.
_own_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _own_folder]
_this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this_module)

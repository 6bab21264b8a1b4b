import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { PROGRAMS, testRecipes } from "@/test/support/recipes";

// Every program imports `scenario.py` from the folder above its own.
testRecipes("python", findPython(), { ...OFFLINE_ENV, PYTHONPATH: PROGRAMS, PYTHONDONTWRITEBYTECODE: "1" });

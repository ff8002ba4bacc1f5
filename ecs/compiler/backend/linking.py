"""The LLVM side of a program: its functions are gathered, made private to one module, and optimised once.

Numba would optimise and assemble every function by itself and again in each caller. Being private also means that two
cached programs can never share a symbol.
"""

from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.runtime import rtsys

from .compat import hook
from .current import session
from .sieves import Turns, sieves_of
from .verb_cache import VerbCache


class Library(JITCodeLibrary):
    """Functions that go in the verb cache are written to `verbs`, and all others to `rules`."""

    def __init__(self, codegen: Any, verbs: VerbCache) -> None:
        super().__init__(codegen, "ecotope")
        self.verbs, self.rules = super().create_ir_module("verbs"), super().create_ir_module("rules")
        self._verbs = verbs
        self.turns: Turns = {}
        self._used_by_verbs: dict[Any, None] = {}  # numba's own compiled helpers
        self.enable_object_caching()

    @hook
    def create_ir_module(self, name: str) -> Any:
        return self.verbs if session().current.verb_key else self.rules

    @hook
    def add_ir_module(self, module: Any) -> None:
        """Ours are taken in when the entry point is done."""
        if module is not self.verbs and module is not self.rules:
            super().add_ir_module(module)

    @hook
    def add_linking_library(self, library: Any) -> None:
        if session().current.verb_key and library is not rtsys.library:
            self._used_by_verbs[library] = None
        else:
            super().add_linking_library(library)

    def finish_function(self, name: str, attributes: Sequence[str]) -> None:
        module = self.create_ir_module(name)
        function = module.get_global(name)
        function.linkage = "internal" if module is self.rules else ""
        for attribute in attributes:
            function.attributes.add(attribute)

    @hook
    def finalize(self) -> None:
        verbs, names = self._parsed(self.verbs), {symbol.mangled_name for _, symbol, _ in self._verbs.entries.values()}
        for library in self._used_by_verbs:
            verbs.link_in(library._get_module_for_linking(), preserve=True)
        for function in verbs.functions:  # numba's names are unique only within one process
            if not (function.is_declaration or function.name in names or function.name.lower().startswith("nrt_")):
                function.linkage = "internal"
        if self._verbs.bitcode:
            verbs.link_in(llvm.parse_bitcode(self._verbs.bitcode))
        self._verbs.store(verbs)
        self._final_module.link_in(self._parsed(self.rules))
        self._final_module.link_in(verbs)
        for name in names:
            self._final_module.get_function(name).linkage = "internal"
        super().finalize()

    @hook
    def _get_module_for_linking(self) -> Any:
        """Numba would copy all the code into the cache, where only the names that Python calls are wanted."""
        public = (f.name for f in self._final_module.functions if not f.is_declaration and f.linkage.name == "external")
        return llvm.parse_assembly("\n".join(f'define void @"{name}"() {{ ret void }}' for name in public))

    def _parsed(self, module: Any) -> Any:
        """With each function made small before it is copied into its callers."""
        parsed = llvm.parse_assembly(cgutils.normalize_ir_text(str(module)))
        parsed.verify()
        self._run(parsed, "sroa", "instruction_combine", "simplify_cfg")
        return parsed

    @hook
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    @hook
    def _optimize_final_module(self) -> None:
        """Numba optimises fully twice. The first time need only inline, so that reference counts can be pruned."""
        self._run(self._final_module, "global_dead_code_eliminate", "always_inliner", "global_dead_code_eliminate")
        self._run(self._final_module, "sroa", "simplify_cfg", "instruction_combine", "simplify_cfg", "refprune")
        full, builder = self._codegen._module_pass_manager(opt=2)
        full.run(self._final_module, builder)
        if self.turns:
            self._add_sieves()

    def _add_sieves(self) -> None:
        sieves = sieves_of(self._final_module, self.turns)
        self._run(sieves, "instruction_combine", "new_gvn")
        self._final_module.link_in(sieves)
        for name in ("ecotope_sift", *(symbol for symbol, _, _ in self.turns.values())):
            self._final_module.get_function(name).linkage = "internal"
        self._run(self._final_module, "global_dead_code_eliminate")

    def _run(self, module: Any, *passes: str) -> None:
        manager = llvm.create_new_module_pass_manager()
        for name in passes:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, self._codegen._pass_builder())

"""The passes that take one function from bytecode to LLVM: numba's, with a few of ours among them."""

import inspect
from typing import Any

from numba import types
from numba.core import (
    analysis,
    compiler,
    datamodel,
    ir,
    ir_utils,
    postproc,
    ssa,
    transforms,
    typed_passes,
    typeinfer,
    untyped_passes,
)
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.rewrites.static_getitem import RewriteConstGetitems
from numba.core.rewrites.static_raise import RewriteConstRaises

from ...model.reach import as_function
from ...views.view import View
from .compat import hook, replaced, require
from .containers.inference import Inference
from .containers.sifting import sift
from .current import session
from .inlining.calls import flatten
from .lowering import Lower
from .semantics import names
from .semantics.loops import LowerLoops
from .translation import Interpreter
from .view_types import Callee, as_view


def _remove_left_overs(blocks: Any, *_: Any) -> bool:
    """Of what is never used, numba would also drop a store into an arena's array, and what should have failed."""
    used = {name for block in blocks.values() for statement in block.body for name in names.reads(statement)}

    def is_left_over(statement: Any) -> bool:
        if not isinstance(statement, ir.Assign) or statement.target.name in used:
            return False
        value = statement.value
        if isinstance(value, ir.Expr):
            return value.op == "build_tuple"
        return value.is_temp if isinstance(value, ir.Var) else not isinstance(value, ir.Arg)

    before = sum(len(block.body) for block in blocks.values())
    for block in blocks.values():
        block.body = [statement for statement in block.body if not is_left_over(statement)]
    return before > sum(len(block.body) for block in blocks.values())


class _Pass(FunctionPass):
    def __init__(self) -> None:
        FunctionPass.__init__(self)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Translation(untyped_passes.TranslateByteCode):
    _name = "ecotope_translation"

    def run_pass(self, state: Any) -> bool:
        names.refuse_statements(state.func_id.code)
        state["func_ir"] = Interpreter(state.func_id).interpret(state.bc)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Inlining(untyped_passes.InlineClosureLikes):
    _name = "ecotope_inlining"

    def run_pass(self, state: Any) -> bool:
        fixed = flatten(state.func_ir)
        names.float_powers(state.func_ir)
        names.check_assigned(state.func_ir, fixed)
        postproc.PostProcessor(state.func_ir).run()
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _InliningOverloads(typed_passes.InlineOverloads):
    _name = "ecotope_inlining_overloads"

    def run_pass(self, state: Any) -> bool:
        with replaced(ir_utils, remove_dead=_remove_left_overs):
            return super().run_pass(state)


@register_pass(mutates_CFG=False, analysis_only=False)
class _ClaimCallees(_Pass):
    """Plain functions and view classes that the code names become ours to compile."""

    _name = "ecotope_claim_callees"

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = self._named(code, assignment.value)
                function = as_function(value)
                if function and state.typingctx._get_global_type(function) is None:
                    assignment.value = ir.Global(function.__name__, Callee(function), assignment.loc)
                elif isinstance(value, type) and issubclass(value, View):
                    assignment.value = ir.Global(value.__name__, Callee(value), assignment.loc)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True

    def _named(self, code: Any, expression: Any) -> Any:
        if isinstance(expression, ir.Global | ir.FreeVar):
            return expression.value
        if isinstance(expression, ir.Expr) and expression.op == "getattr":
            owner = self._named(code, ir_utils.guard(ir_utils.get_definition, code, expression.value))
            return getattr(owner, expression.attr, None) if inspect.ismodule(owner) else None
        return None


@register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(typed_passes.NopythonTypeInference):
    _name = "ecotope_typing"

    def run_pass(self, state: Any) -> bool:
        with replaced(typeinfer, TypeInferer=_inference):
            return super().run_pass(state)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Sifting(_Pass):
    """Each variable must still be assigned in one place only."""

    _name = "ecotope_sifting"

    def run_pass(self, state: Any) -> bool:
        session().current.sifted = sift(state.func_ir, state.typemap)
        return True


def _inference(context: Any, *arguments: Any, usual: Any = typeinfer.TypeInferer) -> Any:
    """Numba may compile a function of its own meanwhile."""
    return (Inference if context is session().typing and session().current.is_rule else usual)(context, *arguments)


@register_pass(mutates_CFG=False, analysis_only=True)
class _Validation(typed_passes.NoPythonSupportedFeatureValidation):
    """Numba allows `.view` only on arrays, and a component or a field may have that name."""

    _name = "ecotope_validation"

    def run_pass(self, state: Any) -> bool:
        as_arrays = {name: types.float64[::1] if as_view(found) else found for name, found in state.typemap.items()}
        ir_utils.raise_on_unsupported_feature(state.func_ir, as_arrays)
        return False


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "ecotope_lowering"

    @hook  # type: ignore[prop-decorator]
    @property
    def lowering_class(self) -> Any:
        return LowerLoops if session().current.is_rule else Lower


class Pipeline(compiler.CompilerBase):
    """For any function that numba could compile."""

    @hook
    def define_pipelines(self) -> list[Any]:
        self.state.library = session().library
        manager = PassManager("ecotope")
        for step in self.steps():
            manager.add_pass(step)
        manager.finalize()
        return [manager]

    def steps(self) -> list[Any]:
        ours = {
            untyped_passes.TranslateByteCode: [_Translation],
            untyped_passes.InlineClosureLikes: [_Inlining],
            untyped_passes.MakeFunctionToJitFunction: [untyped_passes.MakeFunctionToJitFunction, _ClaimCallees],
            typed_passes.NopythonTypeInference: [_Typing, _Sifting],
            typed_passes.InlineOverloads: [_InliningOverloads],
            typed_passes.NopythonRewrites: [],
            typed_passes.NoPythonSupportedFeatureValidation: [_Validation],
            typed_passes.AnnotateTypes: [],
            typed_passes.NativeLowering: [_Lowering],
        }
        usual = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state).passes
        for step in ours:
            require(step in dict(usual), f"pass {step.__name__}")
        return [kept for step, _ in usual for kept in ours.get(step, [step])]


@register_pass(mutates_CFG=True, analysis_only=False)
class _BeforeTyping(_ClaimCallees):
    """What numba's untyped passes do for simple code, without their repeated analyses of lifetimes."""

    _name = "ecotope_before_typing"

    def run_pass(self, state: Any) -> bool:
        interpreting = Interpreter(state.func_id)
        if not session().current.is_rule:  # the peepholes are for `with` and `*`
            interpreting.post_process = lambda peepholes, code: code  # type: ignore[method-assign]
        state["func_ir"] = code = interpreting.interpret(state.bc)
        state["nargs"] = code.arg_count
        if session().current.is_rule:
            flatten(code)
        code.blocks = transforms.canonicalize_cfg(code.blocks)
        super().run_pass(state)
        if types.none in state.args:
            analysis.dead_branch_prune(code, state.args)
        for rewrite in RewriteConstGetitems(state), RewriteConstRaises(state):
            for label, block in code.blocks.items():
                if rewrite.match(code, block, None, None):
                    code.blocks[label] = rewrite.apply()
        code._definitions = ir_utils.build_definitions(ssa.reconstruct_ssa(code).blocks)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _AfterTyping(typed_passes.IRLegalization):
    """Lifetimes are worked out only where there are references to count."""

    _name = "ecotope_after_typing"

    def run_pass(self, state: Any) -> bool:
        code = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
        code._definitions = ir_utils.build_definitions(code.blocks)
        if any(datamodel.default_manager[found].contains_nrt_meminfo() for found in state.typemap.values()):
            postproc.PostProcessor(code).run(emit_dels=True)
        return True


class EnginePipeline(Pipeline):
    """For the views, the generated loops and the stand-ins. Only those that count as rules may have closures."""

    def steps(self) -> list[Any]:
        return [
            _BeforeTyping,
            _Typing,
            _AfterTyping,
            _Lowering,
            typed_passes.NoPythonBackend,
        ]

"""What a rule is told when it goes wrong, in the same words compiled and as Python."""

from ..errors import EcotopeError

NOT_A_NUMBER = "{label} became NaN. Look for 0 * inf, or inf - inf, before this."
TOO_LARGE = "the value does not fit in {label}, which is {dtype}. Give the field a wider type."
OVERFLOW = "this int overflows 64 bits. Use floats, or keep it small with % or min()."
DOES_NOT_FIT = "the value does not fit in {}. Use a wider type, or put int() around an element to calculate with it."
WRONG_TYPE = "{label} holds {wanted}, and this stores {given}. {fix}"
FLOAT_IN_INT_ARRAY = "this array holds ints, and this stores a float. Use int(), round() or //, or make it floats."
NONE_HAS_NO_FIELDS = "this is None: a query found nothing, or an id is stale. Test it first with `if ... is not None`."
UNASSIGNED = "`{}` has no value here: the loop or `if` that sets it did not run. Give it one before."
READ_ONLY = "{label} is read-only. {fix}"


class Fault(EcotopeError):
    """A verb was misused. Compiled code can only raise constant text, so `{0}` and `{1}` stand for `Arena._blame`."""

from cosim.errors import LONGEST_WORD, InputError


def test_an_endless_word_is_cut_short():
    shown = str(InputError(f"'{'7' * 5000}' is not a number", hint="Mend it."))
    assert shown == f"'{'7' * (LONGEST_WORD - 1)}... is not a number\nMend it."

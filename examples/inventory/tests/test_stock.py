import pytest
from inventory.errors import OutOfStock
from inventory.stock import Stock


def test_counts_add_up():
    stock = Stock()
    stock.add("nail", 3)
    stock.add("nail", 2)
    stock.remove("nail", 1)

    assert stock.count("nail") == 4


def test_a_failed_removal_changes_nothing():
    stock = Stock()
    stock.add("nail", 1)

    with pytest.raises(OutOfStock):
        stock.remove("nail", 2)
    assert stock.count("nail") == 1

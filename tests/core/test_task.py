import weakref

from cltree.core.task import Task


def test_a_finished_task_does_not_keep_the_one_that_it_waited_for():
    first = Task(int, "1")
    second = Task(lambda earlier: earlier.result() + 1, first)
    assert second.result() == 2
    kept = weakref.ref(first)
    del first
    assert kept() is None

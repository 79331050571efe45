"""From source to the published table and the finding's message."""

from tests.support.impacts import USERS


def test_a_finding_says_what_the_worst_removal_costs(audit, tmp_path):
    (tmp_path / "estate").mkdir()
    (tmp_path / "estate" / "main.tf").write_text('locals { all = ["ash", "elm", "oak"] }' + USERS)

    audit.run(tmp_path / "estate", "--no-history")

    columns = "root_repo, root, environment, status, removed_element, replaced, keyed_destroyed"
    assert audit.rows(f"SELECT {columns} FROM impacts") == [
        ("estate", ".", "default", "known", "ash", 2, 1)
    ]
    assert (
        "removing ash needlessly replaces 2 instances"
        in audit.rows("SELECT message FROM findings")[0][0]
    )

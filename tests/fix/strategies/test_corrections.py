import pytest

from tests.support.fixes import NAMES, block, fixed, output

TYPE = "aws_vpc_endpoint_private_dns"
DNS = block(f'resource "{TYPE}" "a"', 'vpc_endpoint_id = "x"')
OLD_PROVIDER = block("terraform", 'required_providers { aws = { version = "~> 4.0" } }')


@pytest.mark.parametrize("read", ["A.id", 'A["id"]', "A[*].id", "[for a in [A] : a.id]"])
def test_id_becomes_the_one_identifying_attribute(read):
    value = read.replace("A", f"{TYPE}.a")
    assert fixed(DNS + output(value)).added == [f"value = {value.replace('id', 'vpc_endpoint_id')}"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (DNS + output(f'try({TYPE}.a.id, "")'), "fallback"),
        (DNS + output(f'lookup({TYPE}.a, "id", "")'), "fallback"),
        (DNS + output(f"{TYPE}.a.id") + OLD_PROVIDER, "does not allow version"),
        (
            block('resource "aws_lambda_runtime_management_config" "a"')
            + output("aws_lambda_runtime_management_config.a.id"),
            "No single attribute",
        ),
    ],
)
def test_other_reads_of_id_are_declined(text, reason):
    result = fixed(text)
    assert reason in result.note("output.o") and not result.fixes.files


def test_a_small_fix_and_a_conversion_of_one_expression_combine():
    lines = "count = length(local.names)", "vpc_endpoint_id = local.names[count.index]"
    result = fixed(NAMES + block(f'resource "{TYPE}" "a"', *lines) + output(f"{TYPE}.a[*].id"))
    assert result.added[-1] == f"value = [for name in local.names : {TYPE}.a[name].vpc_endpoint_id]"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"app,read"', '"app:read"'),
        ('"${local.names[0]}/read"', '"${local.names[0]}:read"'),
        ('"app"', None),
        ('"a,b,c"', None),
        ('"a,b/c"', None),
        ('",read"', None),
        ('join(",", ["app", "read"])', 'join(":", ["app", "read"])'),
        ('lower("app,read")', None),
    ],
)
def test_import_separator(before, after):
    text = NAMES + block('resource "aws_iam_role_policy" "a"')
    result = fixed(text + block("import", "to = aws_iam_role_policy.a", f"id = {before}"))
    assert result.added == ([f"id = {after}"] if after else [])
    assert result.status("aws_iam_role_policy.a") == ("available" if after else "declined")


@pytest.mark.parametrize(
    ("type_", "before", "after"),
    [
        ("aws_eks_access_policy_association", "a:arn:aws:eks::aws:p/x:arn:aws:iam::1:role/r", None),
        (
            "aws_eks_access_policy_association",
            "a,arn:aws:x:r/r,arn:aws:y",
            "a#arn:aws:x:r/r#arn:aws:y",
        ),
        ("aws_eks_access_policy_association", "a,b,c", None),
        ("aws_lb_target_group_attachment", "arn:aws:elb:eu-west-1:1:targetgroup/web", None),
        ("aws_route", "10.0.0.0/16", None),
        ("aws_route", "rtb-1:10.0.0.0/16", "rtb-1_10.0.0.0/16"),
        ("aws_route", "rtb-1,2001:db8::/32", "rtb-1_2001:db8::/32"),
        ("aws_route", "2001:db8::/32", None),
    ],
)
def test_an_import_id_is_never_cut_inside_an_arn_or_a_cidr(type_, before, after):
    result = fixed(
        block(f'resource "{type_}" "a"') + block("import", f"to = {type_}.a", f'id = "{before}"')
    )
    assert result.added == ([f'id = "{after}"'] if after else [])
    assert result.status(f"{type_}.a") == ("available" if after else "declined")


def test_an_id_in_a_local_is_corrected_only_if_nothing_else_reads_it():
    text = block('resource "aws_iam_role_policy" "a"') + block("locals", 'id = "app,read"')
    text += block("import", "to = aws_iam_role_policy.a", "id = local.id")
    assert fixed(text).added == ['id = "app:read"']
    assert fixed(text + output("local.id")).added == []

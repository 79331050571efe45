"""external-order, ordered-blocks, and pinned-index on a keyed block."""


def test_an_external_order_names_the_argument_the_position_and_the_list(finding):
    row = finding("external_orders", "aws_subnet.indexed", "external-order")
    assert row["message"].startswith(
        "The value of availability_zone depends on position 1 of "
        "data.aws_availability_zones.all.names."
    )
    assert row["severity"] == "low"


def test_an_external_order_ranks_higher_where_data_would_be_lost(finding):
    row = finding("external_orders", "aws_rds_cluster.sliced", "external-order")
    assert "a slice of" in row["message"]
    assert row["severity"] == "medium"


def test_a_list_that_a_module_is_given_is_reported_on_the_call(finding):
    row = finding("external_orders", "module.given_all", "external-order")
    assert row["message"].startswith(
        "The value of subnet_id in the module, which comes through subnets, depends on position 0 "
        "of data.aws_subnets.private.ids, taken at box/main.tf:10."
    )
    assert row["message"].endswith("replaces the module's aws_instance.box.")


def test_a_certificate_record_is_to_be_selected_by_its_domain(finding):
    case, address = "certificate_checks_by_position", "aws_route53_record.main_name"
    assert "domain_name" in finding(case, address, "external-order")["advice"]


def test_ordered_blocks_name_the_list_that_orders_them(finding):
    row = finding("block_orders", "azurerm_container_group.filtered", "ordered-blocks")
    assert row["message"].startswith("The container blocks come in the order of var.parts,")


def test_a_position_among_keyed_instances_is_to_become_a_key(finding):
    row = finding("chosen_instances", "output.first_value", "pinned-index")
    assert row["advice"].endswith("aws_subnet.keyed[var.KEY].")


def test_an_undeclared_variable_is_the_collection(finding):
    row = finding("undeclared_variable", "aws_route53_zone.site", "index-drift")
    assert (row["collection"], row["collection_path"]) == ("var.sites", "main.tf")


def test_blocks_without_a_name_may_mean_their_order(finding):
    named = finding("block_orders", "azurerm_container_group.listed", "ordered-blocks")
    numbered = finding(
        "block_orders", "google_compute_instance_template.numbered", "ordered-blocks"
    )
    assert (named["severity"], numbered["severity"]) == ("low", "info")

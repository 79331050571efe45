-- Arguments that force replacement and depend on an order. None is in ignore_changes. Private to
-- the build.

-- One row per argument and position that it takes from a listing: a list whose order a data source
-- or provider decides. The place is the resource's or, with an input, that of the call to its module.
CREATE TABLE external_order_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    resource VARCHAR, -- its address from this module
    type VARCHAR,
    resource_repo VARCHAR,
    resource_dir VARCHAR,
    resource_address VARCHAR, -- in its own module
    is_draw BOOLEAN, -- it only draws a result for other blocks
    argument VARCHAR,
    input VARCHAR,
    listing VARCHAR,
    listing_type VARCHAR,
    listing_repo VARCHAR,
    listing_dir VARCHAR,
    listing_path VARCHAR,
    is_set BOOLEAN,
    is_cut BOOLEAN, -- it went through slice()
    fixed_index BIGINT, -- null for the whole list
    index_path VARCHAR,
    index_line INTEGER
);

-- One row per argument of a dynamic block that fills a list-typed block, and list that orders it.
CREATE TABLE block_order_facts (
    repo VARCHAR,
    type VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    label VARCHAR, -- the dynamic block's path within the resource
    expression VARCHAR,
    is_named BOOLEAN, -- each block has a name
    has_static_twin BOOLEAN, -- a static block of the same type reads what its for_each does
    argument VARCHAR,
    origin_kind VARCHAR, -- literal, file, input or outside
    origin_name VARCHAR,
    origin_path VARCHAR,
    origin_line INTEGER,
    origin_number INTEGER -- from 0, nearest first
);

-- What the folder of states adds. Private to the build, and empty without one.

-- One row if the run was given a folder of states.
CREATE TABLE state_folders (files INTEGER);

-- One row per file in it that is a state, or that a root module takes for one.
CREATE TABLE state_file_facts (path VARCHAR, is_claimed BOOLEAN);

-- One row per root module and file that its backend fits. A greater strength is a better fit.
CREATE TABLE state_claims (repo VARCHAR, root VARCHAR, path VARCHAR, strength INTEGER);

-- One row per environment. The model states describes the columns.
CREATE TABLE state_facts (
    repo VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    workspace VARCHAR,
    backend VARCHAR,
    path VARCHAR,
    status VARCHAR,
    reason VARCHAR,
    instances INTEGER
);

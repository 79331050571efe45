"""Derives the shipped catalogue from real provider binaries.

It needs Linux with `unshare` and `ip`, `terraform` on the PATH, and one version of each provider in
a folder laid out for `terraform init -plugin-dir`. conda-forge has them all:

    micromamba create -p /tmp/providers -c conda-forge terraform \\
      terraform-provider-{aws,google,azurerm,azuread,github,helm,kubernetes} \\
      terraform-provider-{local,null,random,time,tls}
    PATH=/tmp/providers/bin:$PATH make provider-facts PLUGINS=/tmp/providers/plugins

Providers call cloud and metadata endpoints by default, so the generator restarts itself in a
network namespace that has only loopback, and passes on only fake credentials.

`ARGS` selects stages. A provider's name probes its types that have no result yet, `moto` applies
`moto/` and plans its edits, and `build` writes `pipeline/terraform/providers/catalogue.zip`, unless
a plan against moto disagrees with it. Raw results stay in `.tfaudit/provider-facts`, so a run
resumes, and the same results give the same bytes. Afterwards run `make test`, and update the
figures in docs/provider-facts.md.

How each fact is found:

- `id`, types and sensitivity come from `terraform providers schema -json`.
- Update or replace: a minimal configuration is built from the provider's validation errors, and the
  provider plans each edit to it: change in both directions, set, unset, grow and shrink. Mixed
  answers are `conditional`, which counts as an answer. Members of blocks are probed to a depth of
  four, within a budget for each type, and in the largest schemas only those of required blocks.
- An attribute is known at plan time if any create plan that left it out knew it.
- Import formats: IDs of one to eight parts are tried with each separator, with empty parts, and as
  ARNs. One is refused only if the provider complains of its shape before it reaches a stub cloud.
  `import_paths` has the method for Google and Azure.
- `id` copies an argument if every instance agrees when Terraform applies `moto/ids.tf`.
- `holds.toml` lists what holds data or an address, and `overrides.toml` corrects the few types for
  which probing is wrong or finds nothing.
"""

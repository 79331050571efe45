# Who is on the team.
lead: ada
members:
  - name: ada
  - name: bo

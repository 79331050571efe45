"""What a copy of the state bucket adds to an audit."""

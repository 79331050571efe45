resource "aws_lambda_runtime_management_config" "loader" {
  function_name     = "loader"
  qualifier         = "live"
  update_runtime_on = "FunctionUpdate"
}

import {
  to = aws_lambda_runtime_management_config.loader
  id = "loader:live"
}

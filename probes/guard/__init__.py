"""Guard trials: a user's hooks and rules meet calls in the real CLI, and none of the calls has any effect.

`sources` makes a `setup`, and a `suite` lists `cases`. The `runner` plays them as a `batch` at a time. From each one's
`observation` follow the `verdict` and the `advice`, which make its `report`.
"""

"""Files of past readings. `recording` opens one, and hands it to `capture` or, if it is a table, to `sheet`.

A table is first judged from a `sample` of its rows, by slow code that answers one question a module:
`delimiter`, `header`, `time_columns`, `date_order`, `zones`, `plan` and `tags`. Then compiled code reads it:

    lines -> cells or json_rows -> rows, times -> mending -> sorting -> table or long_table -> readings
"""

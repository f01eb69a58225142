"""A page that is watched for changes (`read_as: page`). Missing a change is worse than a needless version.

`reader` makes its document, from the `page_text` that is left without the `boilerplate`.
`comparison` checks that against the stored one, apart from its `volatile` parts.
"""

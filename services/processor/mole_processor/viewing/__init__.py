"""A crawled page as markup that is safe to show, with the matches of its rules."""

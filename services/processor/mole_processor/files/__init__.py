"""Reading PDF, Office, OpenDocument and plain text files. Each library is imported when it is first needed."""

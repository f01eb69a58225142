"""Reading PDF, Office, OpenDocument and plain text files. A library is imported when it is needed."""

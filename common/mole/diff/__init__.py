"""What has changed between two versions of a document. No I/O."""

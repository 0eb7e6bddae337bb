"""The post-editor, its one decision and its guards, and the model folder."""

"""The post-editor, its guards and gate, and the model folder."""

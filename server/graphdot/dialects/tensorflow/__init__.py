"""GraphDef, MetaGraphDef, SavedModel and event files."""

"""OpenVINO's intermediate representation: a graph in XML, and its weights in a .bin file."""

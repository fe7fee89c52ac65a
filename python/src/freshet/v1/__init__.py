"""The generated messages of the gRPC API."""

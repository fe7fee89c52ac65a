/** The gRPC API. Internal. */
@NullMarked
package dev.freshet.serving.grpc;

import org.jspecify.annotations.NullMarked;

/** The gRPC API. Internal. */
@Internal
@NullMarked
package dev.freshet.serving.grpc;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;

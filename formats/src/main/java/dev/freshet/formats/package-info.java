/** Avro, Protobuf and JSON Schema values, as JSON for the decoder of events. Internal. */
@NullMarked
package dev.freshet.formats;

import org.jspecify.annotations.NullMarked;

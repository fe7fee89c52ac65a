/** The bundled pipelines. They use only the public API. */
@NullMarked
package dev.freshet.examples;

import org.jspecify.annotations.NullMarked;

/** How fast the Handbook's features are kept and scored. */
@NullMarked
package dev.freshet.benchmarks.ingest;

import org.jspecify.annotations.NullMarked;

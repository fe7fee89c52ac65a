/** This checkout beside other revisions of Freshet. */
@NullMarked
package dev.freshet.benchmarks.revisions;

import org.jspecify.annotations.NullMarked;

/** Card fraud detection, with the made-up traffic that the demo runs on. */
@NullMarked
package dev.freshet.examples.fraud;

import org.jspecify.annotations.NullMarked;

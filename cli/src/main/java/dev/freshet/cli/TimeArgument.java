package dev.freshet.cli;

import dev.freshet.decoding.Times;
import dev.freshet.error.RequestException;
import java.time.Instant;
import java.time.ZoneOffset;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a time from the command line. */
final class TimeArgument implements ITypeConverter<Instant> {
    /** The same, or {@code now}. */
    static final class OrNow implements ITypeConverter<Instant> {
        @Override
        public Instant convert(String text) {
            return text.equalsIgnoreCase("now") ? Instant.now() : new TimeArgument().convert(text);
        }
    }

    @Override
    public Instant convert(String text) {
        try {
            return Times.parse(text, ZoneOffset.UTC);
        } catch (RequestException refused) {
            throw new TypeConversionException(refused.getMessage());
        }
    }
}

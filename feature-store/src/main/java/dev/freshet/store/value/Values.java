package dev.freshet.store.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The binary form of a value: a tag, then its content. Each value shows where it ends, so the parts of a composite key
 * can never run into each other.
 */
public final class Values {
    private static final int NULL = 0;
    private static final int FALSE = 1;
    private static final int TRUE = 2;
    private static final int INT64 = 3;
    private static final int DOUBLE = 4;
    private static final int DECIMAL = 5;
    private static final int STRING = 6;
    private static final int TIME = 7;
    private static final int VECTOR = 8;
    private static final int GROUP = 9;

    private Values() {}

    public static byte[] encode(@Nullable Object[] values) {
        ByteWriter out = new ByteWriter(16 + 10 * values.length);
        for (Object value : values) {
            write(out, value);
        }
        return out.toBytes();
    }

    public static @Nullable Object[] decode(byte[] encoded, int count) {
        ByteReader in = new ByteReader(encoded);
        @Nullable Object[] values = new Object[count];
        for (int i = 0; i < count; i++) {
            values[i] = read(in);
        }
        return values;
    }

    public static void write(ByteWriter out, @Nullable Object value) {
        if (value == null) {
            out.writeByte(NULL);
        } else if (value instanceof Long number) {
            out.writeByte(INT64).writeSigned(number);
        } else if (value instanceof Double number) {
            out.writeByte(DOUBLE).writeDouble(number);
        } else if (value instanceof String text) {
            out.writeByte(STRING).writeString(text);
        } else if (value instanceof Instant time) {
            out.writeByte(TIME).writeSigned(time.toEpochMilli());
        } else if (value instanceof Boolean flag) {
            out.writeByte(flag ? TRUE : FALSE);
        } else if (value instanceof BigDecimal number) {
            out.writeByte(DECIMAL)
                    .writeSigned(number.scale())
                    .writeSized(number.unscaledValue().toByteArray());
        } else if (value instanceof float[] vector) {
            out.writeByte(VECTOR).writeUnsigned(vector.length);
            for (float element : vector) {
                out.writeInt(Float.floatToRawIntBits(element));
            }
        } else {
            throw new IllegalArgumentException("not a value: " + value.getClass());
        }
    }

    /** Writes any bytes so that they are skipped like one value. */
    public static void writeGroup(ByteWriter out, ByteWriter content) {
        out.writeByte(GROUP).writeSized(content);
    }

    /** Moves from the start of a group to its content. */
    public static ByteReader enterGroup(ByteReader in) {
        in.skip(1);
        in.readCount();
        return in;
    }

    /** Moves past the tag, and tells whether content follows. It lets a caller read a number without boxing it. */
    public static boolean enter(ByteReader in) {
        return in.readByte() != NULL;
    }

    public static @Nullable Object read(ByteReader in) {
        int tag = in.readByte();
        return switch (tag) {
            case NULL -> null;
            case FALSE -> false;
            case TRUE -> true;
            case INT64 -> in.readSigned();
            case DOUBLE -> in.readDouble();
            case DECIMAL -> {
                int scale = (int) in.readSigned();
                yield new BigDecimal(new BigInteger(in.readSized()), scale);
            }
            case STRING -> in.readString();
            case TIME -> Instant.ofEpochMilli(in.readSigned());
            case VECTOR -> {
                float[] vector = new float[in.readCount()];
                for (int i = 0; i < vector.length; i++) {
                    vector[i] = Float.intBitsToFloat(in.readInt());
                }
                yield vector;
            }
            default -> throw unknown(tag);
        };
    }

    static void skip(ByteReader in) {
        int tag = in.readByte();
        switch (tag) {
            case NULL, FALSE, TRUE -> {}
            case INT64, TIME -> in.readUnsigned();
            case DOUBLE -> in.skip(Double.BYTES);
            case DECIMAL -> {
                in.readUnsigned();
                in.skip(in.readCount());
            }
            case STRING, GROUP -> in.skip(in.readCount());
            case VECTOR -> in.skip(in.readCount() * Float.BYTES);
            default -> throw unknown(tag);
        }
    }

    private static IllegalStateException unknown(int tag) {
        return new IllegalStateException("a stored value has the unknown tag " + tag);
    }
}

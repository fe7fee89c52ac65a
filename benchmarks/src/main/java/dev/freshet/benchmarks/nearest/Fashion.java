package dev.freshet.benchmarks.nearest;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.zip.GZIPInputStream;

/** Fashion-MNIST's images as a table of vectors, with an index by distance. */
final class Fashion implements Pipeline {
    /** Where Debian's package {@code dataset-fashion-mnist} puts the files. */
    static final Path FOLDER =
            Path.of(Objects.requireNonNullElse(System.getenv("FASHION_MNIST"), "/usr/share/datasets/fashion-mnist"));

    private static final int PIXELS = 784;
    private static final int HEADER_BYTES = 16;

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Image(
            Instant at, long imageId, @Dimension(PIXELS) float[] pixels) {}

    @Override
    public void define(Definitions define) {
        var images = define.source("images", Image.class).at(Image::at);
        define.index(
                        "images",
                        images.by(define.entity("image_id", Long.class), Image::imageId)
                                .latest()
                                .get(Image::pixels))
                .byDistance();
    }

    static List<float[]> rows() throws IOException {
        return read("train");
    }

    static List<float[]> queries() throws IOException {
        return read("t10k");
    }

    private static List<float[]> read(String part) throws IOException {
        List<float[]> images = new ArrayList<>();
        try (InputStream in =
                new GZIPInputStream(Files.newInputStream(FOLDER.resolve(part + "-images-idx3-ubyte.gz")))) {
            in.skipNBytes(HEADER_BYTES);
            for (byte[] bytes = in.readNBytes(PIXELS); bytes.length > 0; bytes = in.readNBytes(PIXELS)) {
                float[] pixels = new float[PIXELS];
                for (int i = 0; i < PIXELS; i++) {
                    pixels[i] = Byte.toUnsignedInt(bytes[i]);
                }
                images.add(pixels);
            }
        }
        return images;
    }
}

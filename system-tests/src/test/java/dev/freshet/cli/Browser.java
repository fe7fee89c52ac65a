package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Headless Chromium. With {@code -Dfreshet.screenshots=DIR} it keeps a picture of each page that is checked. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    Browser() {
        Optional<File> chromium = onPath("chromium");
        Optional<File> chromedriver = onPath("chromedriver");
        assumeTrue(chromium.isPresent() && chromedriver.isPresent(), "it needs chromium and chromedriver on PATH");
        ChromeOptions options = new ChromeOptions()
                .setBinary(chromium.get())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setAcceptInsecureCerts(true);
        options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(chromedriver.get())
                        .build(),
                options);
        resize(1280, 800);
    }

    private static Optional<File> onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, program))
                .filter(File::canExecute)
                .findFirst();
    }

    void open(String url) {
        driver.get(url);
    }

    /** Follows a link or presses a button, with the keyboard. */
    void press(String label) {
        find(By.xpath("//*[self::a or self::button][normalize-space() = '" + label + "']"))
                .sendKeys(Keys.ENTER);
    }

    void type(String field, String text) {
        find(By.name(field)).sendKeys(Keys.chord(Keys.CONTROL, "a"), text);
    }

    void choose(String field, String option) {
        find(By.name(field)).sendKeys(option);
    }

    String valueOf(String field) {
        return find(By.name(field)).getDomProperty("value");
    }

    void reload() {
        driver.navigate().refresh();
    }

    String address() {
        return driver.getCurrentUrl();
    }

    /** Moves the pointer onto an element. */
    void pointAt(String selector) {
        new Actions(driver).moveToElement(find(By.cssSelector(selector))).perform();
    }

    List<String> texts(String selector) {
        return ((List<?>) driver.executeScript(
                        "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText)", selector))
                .stream().map(String::valueOf).toList();
    }

    /** Waits until the page no longer has a text. */
    void loses(String part) {
        await().pollInSameThread().atMost(Duration.ofSeconds(40)).until(this::text, text -> !text.contains(part));
    }

    /** Waits until the text of the page, with single spaces between its words, has all of these. */
    String shows(String... parts) {
        return await("the page shows " + List.of(parts))
                .pollInSameThread()
                .atMost(Duration.ofSeconds(40))
                .until(this::text, text -> Stream.of(parts).allMatch(text::contains));
    }

    String text() {
        return String.valueOf(run("return document.body.innerText")).replaceAll("\\s+", " ");
    }

    Object run(String script) {
        return driver.executeScript(script);
    }

    /**
     * Checks the charts, that the page fits a phone, and that no script has failed, been refused or called another
     * host.
     */
    void check(String name, int charts) throws IOException {
        await().pollInSameThread()
                .untilAsserted(() -> assertThat(run("return document.querySelectorAll('.chart canvas').length"))
                        .isEqualTo((long) charts));
        assertThat(run("return document.querySelectorAll('main script, main img').length"))
                .isEqualTo(0L);
        assertThat(
                        run(
                                "return performance.getEntriesByType('resource').every(it => it.name.startsWith(location.origin))"))
                .isEqualTo(true);
        for (int width : List.of(390, 1280)) {
            resize(width, 800);
            await().pollInSameThread()
                    .untilAsserted(() -> assertThat(run("return document.documentElement.scrollWidth"))
                            .as("the width of %s", name)
                            .matches(wide -> (Long) wide <= width));
            assertThat(
                            width > 390
                                    ? List.of()
                                    : run(
                                            "return [...document.querySelectorAll('td')].filter(it => it.getBoundingClientRect().right > innerWidth).map(it => it.innerText)"))
                    .as("the cells of %s that are off a phone's screen", name)
                    .isEqualTo(List.of());
            String folder = System.getProperty("freshet.screenshots");
            if (folder != null) {
                resize(width, ((Long) run("return document.documentElement.scrollHeight")).intValue());
                for (String theme : List.of("light", "dark")) {
                    driver.executeAsyncScript("setTimeout(() => requestAnimationFrame(arguments[0]), 200)");
                    Files.write(
                            Files.createDirectories(Path.of(folder)).resolve(name + "-" + width + "-" + theme + ".png"),
                            driver.getScreenshotAs(OutputType.BYTES));
                    run("document.querySelector('header button:last-child').click()");
                }
                resize(width, 800);
            }
        }
        assertThat(driver.manage().logs().get("browser").getAll())
                .filteredOn(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .allMatch(message -> message.contains("Failed to load resource"));
    }

    private void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    private WebElement find(By by) {
        return await().pollInSameThread()
                .atMost(Duration.ofSeconds(40))
                .until(() -> driver.findElements(by), found -> !found.isEmpty())
                .get(0);
    }

    @Override
    public void close() {
        driver.quit();
    }
}

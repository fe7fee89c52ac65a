<!-- The class Logs sets these properties before anything is logged. -->
<configuration>
  <statusListener class="ch.qos.logback.core.status.NopStatusListener"/>

  <appender name="text" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <!-- A message may quote an event, which must not start a line of its own or drive a terminal. -->
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %replace(%msg){'\p{Cc}', ' '}%n%replace(%ex){'[\p{Cc}&amp;&amp;[^\n\t]]|\n(?!\t|Caused by|\z)', ' '}%nopex</pattern>
    </encoder>
  </appender>
  <appender name="json" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder class="ch.qos.logback.classic.encoder.JsonEncoder">
      <withSequenceNumber>false</withSequenceNumber>
      <withNanoseconds>false</withNanoseconds>
      <withContext>false</withContext>
      <withMDC>false</withMDC>
      <withMessage>false</withMessage>
      <withArguments>false</withArguments>
      <withFormattedMessage>true</withFormattedMessage>
    </encoder>
  </appender>

  <logger name="freshet" level="info"/>
  <logger name="dev.freshet" level="${freshet.log:-info}"/>
  <!-- As it starts, the embedded broker may ask its controller before that is elected. It asks again. -->
  <logger name="kafka.server.ControllerApis" level="${freshet.log:-off}"/>
  <!-- Below this level they print the headers of requests, tokens and all. -->
  <logger name="org.eclipse.jetty" level="error"/>
  <logger name="io.javalin" level="error"/>
  <logger name="io.grpc" level="error"/>
  <logger name="io.netty" level="error"/>
  <!-- It prints a stack trace for each message that is not Protobuf. -->
  <logger name="io.grpc.internal.SerializeReentrantCallsDirectExecutor" level="off"/>
  <!-- Kafka warns of much that is routine. -->
  <root level="${freshet.log:-error}">
    <appender-ref ref="${freshet.log.format:-text}"/>
  </root>
</configuration>

<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dredge</groupId>
    <artifactId>dredge-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../java/pom.xml</relativePath>
  </parent>

  <artifactId>dredge-stand-in-tests</artifactId>
  <description>Small classes in place of Fluss's own, shaped like versions that have no published jar</description>

  <dependencies>
    <dependency>
      <groupId>dev.dredge</groupId>
      <artifactId>dredge-fluss</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.dredge</groupId>
      <artifactId>dredge-embedded</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.fluss</groupId>
      <artifactId>fluss-server</artifactId>
      <version>${fluss.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>

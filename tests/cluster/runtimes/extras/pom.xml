<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dredge</groupId>
    <artifactId>dredge-runtimes</artifactId>
    <version>0.2.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>dredge-runtime-extras</artifactId>
  <packaging>pom</packaging>
  <description>An S3 server, and Fluss's plug-ins for S3 and Prometheus. Each jar has all that it needs</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <!-- Later versions need the parent POMs of the plug-ins, which not every repository has. -->
        <version>2.8</version>
        <executions>
          <execution>
            <id>extras</id>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <skip>${maven.test.skip}</skip>
              <outputDirectory>${project.build.directory}</outputDirectory>
              <stripVersion>true</stripVersion>
              <stripClassifier>true</stripClassifier>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.fluss</groupId>
                  <artifactId>fluss-fs-s3</artifactId>
                  <version>${fluss.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>org.apache.fluss</groupId>
                  <artifactId>fluss-metrics-prometheus</artifactId>
                  <version>${fluss.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>org.gaul</groupId>
                  <artifactId>s3proxy</artifactId>
                  <version>2.6.0</version>
                  <classifier>jar-with-dependencies</classifier>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>

//! The HiveServer2 wire: Thrift calls, SASL, TLS and HTTP.

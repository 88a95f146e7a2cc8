SELECT hex(-1), hex(4096), hex('é'), hex(unhex('f0a')), unhex('xyz'), chr(321), chr(-1), chr(233);
--> FFFFFFFFFFFFFFFF | 1000 | C3A9 | 0F0A | NULL | A |  | é

SELECT base64(binary('a swarm')), string(unbase64('YS Bz\nd2FybQ')), hex(unbase64('-_-_')), hex(unbase64('Y'));
--> YSBzd2FybQ== | a swarm | FBFFBF |

SELECT hex(encode('aé', 'UTF-16')), hex(encode('aé', 'utf-16le')), hex(encode('蜂', 'GBK')),
  decode(unhex('FFFE6100'), 'UTF-16'), decode(unhex('80'), 'windows-1252'), hex(substr(binary('abc'), -2));
--> FEFF006100E9 | 6100E900 | B7E4 | a | € | 6263

SELECT encode('é', 'US-ASCII');
--! a character that US-ASCII lacks

SELECT decode(unhex('FF'), 'UTF-8');
--! bytes that are not UTF-8

SELECT encode('a', 'Morse');
--! Unknown character set 'Morse'

SELECT deserialize('bm90IGd6aXA=', 'gzip');
--! cannot read a message as gzip

SELECT crc32('honey'), md5('honey'), sha1(binary('honey')), md5(12), md5(NULL);
--> 2134875284 | b60eb83bf533eecf1bde65940925a981 | 9d75342c103a050cfb09b05960bb95d6dc1335b6 | c20ad4d76fe97759aa27a0c99bff6710 | NULL

SELECT sha2('honey', 0), substr(sha2('honey', 384), 1, 16), substr(sha2('honey', 512), 1, 16), sha2('honey', 100);
--> a55e2e3846a51f6ad0abfdfbdea2ba0e5e0c76b5ccfa8a920895fedeae89a8b6 | f8f3517cf93f00d5 | 8c9fdcde3a92c526 | NULL

SELECT hex(aes_encrypt('sixteen bytes!!!', '0123456789abcdef')), hex(aes_encrypt('', repeat('k', 24))),
  string(aes_decrypt(aes_encrypt('wax', repeat('k', 32)), repeat('k', 32))), aes_encrypt('wax', 'short'),
  aes_decrypt(aes_encrypt('wax', repeat('k', 16)), repeat('x', 16));
--> 241CE3D6315C2C63E807ABE46C283273377222E061A924C591CD9C27EA163ED4 | 49F0F83E88B1A655A863A674ED27C59B | wax | NULL | NULL

SELECT mask('Élan-42'), mask('Élan-42', 'U', -1, '#', '_'), mask(-4207), mask(12345S, -1, -1, -1, -1, 7), mask(true),
  mask(date '2024-03-09'), mask(date '2024-03-09', -1, -1, -1, -1, -1, 15, -1, -1);
--> Xxxx-nn | Ulan_## | -1111 | 12241 | NULL | 0000-01-01 | 2024-03-15

SELECT mask_first_n('Ab12Cd', 3), mask_last_n(987654, 2), mask_show_first_n(987654), mask_show_last_n('Ab12Cd', 9),
  substr(mask_hash('wax'), 1, 12), mask_hash(1);
--> Xxn2Cd | 987611 | 987611 | Ab12Cd | 57abfafa3540 | NULL
